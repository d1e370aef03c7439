/* Memory that is handed to the program, and so may outlive the context and its budget. */
#pragma once

#include <stddef.h>

/* Aligned to 64, and neither zeroed nor padded. NULL if the system refuses. */
void *tn_alloc_unbudgeted(size_t size);
void tn_free_unbudgeted(void *memory, size_t size);
