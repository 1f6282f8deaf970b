defaults: &defaults
  max_files: 50
limits:
  <<: *defaults
