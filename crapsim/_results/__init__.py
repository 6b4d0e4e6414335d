"""The results that users get back, with their summaries, pictures and reports."""
