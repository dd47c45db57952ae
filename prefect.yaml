# Deployments for a process work pool. The worker's environment must have bootjack installed.
#   prefect work-pool create bootjack --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool bootjack
name: bootjack

# A worker would otherwise run each flow in a temporary folder. Relative paths, and the default store, are
# instead taken from the folder that was deployed from.
build:
  - prefect.deployments.steps.run_shell_script:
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
  - name: predict
    entrypoint: bootjack.flows.predict.predict
    work_pool: *pool
  - name: rerun
    entrypoint: bootjack.flows.rerun.rerun
    work_pool: *pool
  # Copy this one for each study of yours. A worker takes the schedule from here, not from the study.
  - name: penguin-sex
    entrypoint: bootjack.flows.nightly.nightly
    parameters:
      study: data/studies/penguin-sex.yaml
    schedules:
      - cron: 0 2 * * *
        timezone: UTC
        slug: nightly
    work_pool: *pool
