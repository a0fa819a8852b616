from qcircsim.cli import main

main()
