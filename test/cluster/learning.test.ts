// The same tests, on PostgreSQL.
import "../learning/direct-start.test.js";
import "../runtime/plan-cache.test.js";
import "../store/format-2.test.js";
