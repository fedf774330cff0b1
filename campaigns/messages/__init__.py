"""What is sent: templates, their media, and filling them in for one person."""
