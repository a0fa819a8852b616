"""Reading and writing sequences of labels. docs/formats.md describes the files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from qcircsim.io.files import NPY_MAGIC, FilePath, atomic_write, blaming, parse_npy, read_bytes
from qcircsim.models.alphabet import Alphabet, Label, encode, to_labels
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
