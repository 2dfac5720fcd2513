start: 2030-03-04T11:55:00Z
input:
  dish: soup
