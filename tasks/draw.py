"""Stage 2 as a task."""

from bootjack.pipeline import draw
from bootjack.pipeline.job import Job, Work
from bootjack.tasks.stage import serial_task


@serial_task(task_run_name="{model}: draw resamples")
def draw_resamples(job: Job, model: str) -> Work:
    """Draws the resamples, unless the store has them."""
    return draw.draw_resamples(job, model)
