/*
 * dashboard.h
 *		Where the dashboard finds its chart library.
 */
#ifndef MATCHMAKE_DASHBOARD_H
#define MATCHMAKE_DASHBOARD_H

/* Defines the setting matchmake.chart_js. */
extern void define_chart_js_setting(void);

#endif
