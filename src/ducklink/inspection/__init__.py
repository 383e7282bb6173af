"""Why a mention got its answer, and what a linker knows of an entity."""
