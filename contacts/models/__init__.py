from contacts.models.contacts import Contact, FieldName, Tag, Tagging, Word
from contacts.models.imports import Import, ImportedPerson, RowProblem, SeenPhone, UploadPiece
from contacts.models.referrals import Referral
from contacts.models.segments import Segment, SegmentTest, TagTest

__all__ = [
    "Contact",
    "FieldName",
    "Import",
    "ImportedPerson",
    "Referral",
    "RowProblem",
    "SeenPhone",
    "Segment",
    "SegmentTest",
    "Tag",
    "TagTest",
    "Tagging",
    "UploadPiece",
    "Word",
]
