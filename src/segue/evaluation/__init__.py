"""How well passages are chosen: metrics, and the plain searches to compare with."""
