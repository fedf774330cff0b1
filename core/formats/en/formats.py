# "T" names the zone, so that no list or read-only field shows a bare time.
DATETIME_FORMAT = SHORT_DATETIME_FORMAT = "j M Y, H:i T"
DATE_FORMAT = SHORT_DATE_FORMAT = "j M Y"
TIME_FORMAT = "H:i"
