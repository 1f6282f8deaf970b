# Each hook runs on every commit: any file may be a setting or a profile, and deleting a rule file changes the rules too.
- id: meld-check
  name: meldc check
  description: Reports errors and conflicts in MELD rules
  entry: meldc check
  language: system
  pass_filenames: false
  always_run: true
- id: meld-fmt
  name: meldc fmt
  description: Formats MELD rules
  entry: meldc fmt
  language: system
  pass_filenames: false
  always_run: true
- id: meld-test
  name: meldc test
  description: Runs the tests in MELD rules
  entry: meldc test
  language: system
  pass_filenames: false
  always_run: true
- id: meld-diff
  name: meldc diff
  description: Fails if the rules let agents do more than at the last commit
  entry: packaging/diff-against.sh HEAD
  language: script
  pass_filenames: false
  always_run: true
