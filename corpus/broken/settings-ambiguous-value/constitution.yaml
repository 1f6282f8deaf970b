allow_push: no
file_mode: 0644
