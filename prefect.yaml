# Deployments for a process work pool. The worker's environment must have bootjack installed.
#   prefect work-pool create bootjack --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool bootjack
name: bootjack

# A worker would otherwise run each flow in a temporary folder. Relative paths, and the default store, are
# instead taken from the folder that was deployed from.
build:
  - &here
    prefect.deployments.steps.run_shell_script:
      id: here
      script: pwd
      stream_output: false
pull: []

definitions:
  pool: &pool
    name: bootjack
    job_variables:
      working_dir: "{{ here.stdout }}"
      env:
        DO_NOT_TRACK: "1"

deployments:
  - name: evaluate
    entrypoint: bootjack.flows.evaluate.evaluate
    work_pool: *pool
  - name: compare
    entrypoint: bootjack.flows.compare.compare
    work_pool: *pool
  - name: score
    entrypoint: bootjack.flows.score.score
    work_pool: *pool
  - name: tune
    entrypoint: bootjack.flows.tune.tune
    work_pool: *pool
  - name: predict
    entrypoint: bootjack.flows.predict.predict
    work_pool: *pool
  - name: rerun
    entrypoint: bootjack.flows.rerun.rerun
    work_pool: *pool
  # Copy this one for each study of yours. Its cron and timezone are read from the study when you deploy.
  - name: penguin-sex
    entrypoint: bootjack.flows.nightly.nightly
    build:
      - *here
      - bootjack.launch.schedules.study_schedule:
          id: study
          study: data/studies/penguin-sex.yaml
    parameters:
      study: "{{ study.file }}"
    schedules:
      - cron: "{{ study.cron }}"
        timezone: "{{ study.timezone }}"
        slug: nightly
    work_pool: *pool
