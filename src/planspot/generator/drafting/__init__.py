"""Drafting: conversion of the building model to labelled strokes, in the conventions of a `StyleSampler`."""
