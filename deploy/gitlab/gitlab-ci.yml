# Set AXCREW_URL and AXCREW_TOKEN (masked) as CI/CD variables, and AXCREW_PIN if the
# gateway has its own certificate. The runner needs axcrew and git.
crew:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  timeout: 2h
  script:
    - axcrew run ci.yaml --repo . --key "gitlab-$CI_JOB_ID" --junit report.xml
  artifacts:
    when: always
    reports:
      junit: report.xml
