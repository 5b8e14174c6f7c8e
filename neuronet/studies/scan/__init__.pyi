from .scanning import scan as scan
from .storage import read_scan as read_scan
from .table import Table as Table
