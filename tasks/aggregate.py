"""Stage 4 as a task."""

from bootjack.pipeline import aggregate as stage
from bootjack.pipeline.job import Job, Ledger
from bootjack.tasks.stage import serial_task


@serial_task(task_run_name="{model}: aggregate")
def aggregate(job: Job, model: str, ledger: Ledger) -> Job:
    """Scores the stored predictions."""
    return stage.aggregate(job, model, ledger)
