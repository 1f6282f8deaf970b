# What holds for now. Delete this file to go back to the constitution.
limits:
  max_files_per_commit: 5 # while modules are being renamed
paths:
  read_only: !append ["migrations/**"]
