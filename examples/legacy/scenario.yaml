input: {account: acct-17, cents: 1200}
activities:
  read_grace_days: {returns: "3"}
  charge:
    - {returns: false}
    - {returns: true}
