/*
 * dashboard.c
 *		The parts of the dashboard's page, which sql/77_dashboard.sql fills with data.
 *
 * Our own files are compiled into the library. Chart.js is read when a page is made, so it can be
 * installed later, and its package's updates take effect at once.
 */
#include "postgres.h"

#include <unistd.h>

#include "utils/builtins.h"
#include "utils/guc.h"

#include "pg/analysis/dashboard.h"
#include "pg/argument.h"

/* The Makefile writes page_html, page_css and page_js from the files in dashboard/. */
#include "../build/dashboard_page.h"

static char *chart_js;

void
define_chart_js_setting(void)
{
	DefineCustomStringVariable("matchmake.chart_js", "The Chart.js that the dashboard draws with.",
							   NULL, &chart_js, "/usr/share/javascript/chart.js/chart.min.js",
							   PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
}

/* The page's markup, style and script, and the path of Chart.js. */
PG_FUNCTION_INFO_V1(matchmake_dashboard_parts);
Datum
matchmake_dashboard_parts(PG_FUNCTION_ARGS)
{
	if (access(chart_js, R_OK) != 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not read Chart.js from \"%s\": %m", chart_js),
						errhint("On the database server, run \"apt-get install libjs-chart.js\", "
								"or set matchmake.chart_js to a chart.min.js of version 3.")));

	text *parts[] = {cstring_to_text(page_html), cstring_to_text(page_css),
					 cstring_to_text(page_js), cstring_to_text(chart_js)};

	PG_RETURN_ARRAYTYPE_P(make_text_array(parts, lengthof(parts)));
}
