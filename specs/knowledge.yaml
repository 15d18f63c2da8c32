# Background knowledge, a plugin with options, and stability under resampling.
data: { builtin: macro }
context: quarter
ignore: [money]
test: { name: kci, most_rows: 10000 }
knowledge:
  required: [[investment, gdp]]
  forbidden: [[unemployment, income]]
  tiers: [[consumption, investment], [gdp]]
stability: { resamples: 10 }
