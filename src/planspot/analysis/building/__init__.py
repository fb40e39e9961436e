"""The building model: walls, openings, rooms and floors, and the checks of labels against them."""
