"""What users get back, and how it prints."""
