"""The workload of each store."""

from .blobs import Blobs
from .contacts import Contacts
from .indexes import Indexes
from .mail import Mail
from .series import Series
from .workload import Workload

STORES: dict[str, type[Workload]] = {
    "blobs": Blobs,
    "mail": Mail,
    "series": Series,
    "indexes": Indexes,
    "contacts": Contacts,
}
