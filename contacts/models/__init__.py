from contacts.models.contacts import Contact, Tag, Word
from contacts.models.segments import Exclusion, FieldTest, Segment, TagTest

__all__ = ["Contact", "Exclusion", "FieldTest", "Segment", "Tag", "TagTest", "Word"]
