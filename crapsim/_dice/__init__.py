"""Where rolls come from: seeded streams and recorded files."""
