"""Reads [[response, ground_truth], ...] as JSON, and prints the F1 that Azure's evaluator gives each."""
import json
import sys

from azure.ai.evaluation import F1ScoreEvaluator

evaluate = F1ScoreEvaluator()
print(json.dumps([evaluate(response=r, ground_truth=g)["f1_score"] for r, g in json.load(sys.stdin.buffer)]))
