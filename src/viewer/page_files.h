/* The files in page/, which the build compiles in. */
#ifndef TL_VIEWER_PAGE_FILES_H
#define TL_VIEWER_PAGE_FILES_H

typedef struct page_file {
    const char *name, *text;
} page_file;

/* The last has no name. */
extern const page_file page_files[];

#endif
