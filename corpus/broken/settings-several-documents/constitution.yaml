max_files: 50
---
max_files: 60
