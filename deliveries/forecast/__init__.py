"""The forecast of withheld messages, fed from this workspace's own attempts."""

from deliveries.forecast.forecaster import Forecaster, remember
from deliveries.forecast.hindsight import Hindsight, hindsight

__all__ = ["Forecaster", "Hindsight", "hindsight", "remember"]
