"""Rooms: their printed labels, and the separators that close them where no door does."""
