from contacts.models.contacts import Contact, FieldName, Tag, Tagging, Word
from contacts.models.imports import Import, ImportedPerson, RowProblem, SeenPhone, UploadPiece
from contacts.models.referrals import Referral
from contacts.models.segments import Exclusion, FieldTest, Segment, TagTest

__all__ = [
    "Contact",
    "Exclusion",
    "FieldName",
    "FieldTest",
    "Import",
    "ImportedPerson",
    "Referral",
    "RowProblem",
    "SeenPhone",
    "Segment",
    "Tag",
    "TagTest",
    "Tagging",
    "UploadPiece",
    "Word",
]
