"""Join links: which words will do, and making a link."""
