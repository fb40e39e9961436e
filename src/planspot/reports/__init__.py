"""Tables and offline pages about a dataset or an evaluation."""

from planspot.reports.dataset import make_dataset_tables, render_dataset_page
from planspot.reports.evaluation import WorstSamples, make_evaluation_tables, render_evaluation_page
from planspot.reports.layers import render_layer_page
from planspot.reports.markup import Table

__all__ = [
    "Table",
    "WorstSamples",
    "make_dataset_tables",
    "make_evaluation_tables",
    "render_dataset_page",
    "render_evaluation_page",
    "render_layer_page",
]
