mail:
  terms: !append [prognosis]
