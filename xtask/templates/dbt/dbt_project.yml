name: "@SNAKE_NAME@"
profile: "@SNAKE_NAME@"
config-version: 2

flags:
  send_anonymous_usage_stats: false
