"""What each column of someone's file holds, going by its header and its values."""
