# Deployments for a process work pool. The worker's environment must have bootjack installed.
#   prefect work-pool create bootjack --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool bootjack
name: bootjack
pull: []

deployments:
  - name: evaluate
    entrypoint: bootjack.flows.evaluate.evaluate
    work_pool:
      name: bootjack
  - name: compare
    entrypoint: bootjack.flows.compare.compare
    work_pool:
      name: bootjack
  - name: predict
    entrypoint: bootjack.flows.predict.predict
    work_pool:
      name: bootjack
  - name: rerun
    entrypoint: bootjack.flows.rerun.rerun
    work_pool:
      name: bootjack
