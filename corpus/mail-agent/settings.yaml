# One address of our own, and nothing else.
own_address: '(?i)\A[a-z0-9._+-]+@example\.com\z'
mails_per_hour: 20
# Past this the agent is paused, until `meldc budget reset`.
mails_for_life: 500
