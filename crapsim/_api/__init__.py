"""The public functions: they check arguments, run a job and wrap its tally."""
