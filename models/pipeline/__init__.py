"""Joins the stages. `Pipeline` is the one driver, for the service and for replays alike."""

from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.driver import Pipeline
from clickprint.models.pipeline.replay import Replay
from clickprint.models.pipeline.step import Outputs

__all__ = ["Outputs", "Pipeline", "PipelineConfig", "Replay"]
