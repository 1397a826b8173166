/* Which of the kernel's skips are losses. Each look gives the counters, and what is lost by then.
 */
#include "capture/bpf/skips.h"
#include "support.h"

struct look {
	uint64_t untaken, of_last_copies, lost;
};

static void check_looks(struct skip_counts start, const struct look *looks, size_t count)
{
	struct skips skips = skips_begin(start);

	for (const struct look *look = looks; look < looks + count; look++) {
		struct skip_counts counts = { look->untaken, look->of_last_copies };

		assert_int_equal(skips_take(&skips, counts), look->lost);
	}
}

static void test_each_loss_counts_once(void **state)
{
	static const struct look looks[] = {
		{ 3, 3, 3 }, { 3, 3, 0 }, { 5, 5, 2 }, { 6, 6, 1 }, { 6, 6, 0 }, { 6, 9, 0 },
	};

	(void)state;
	check_looks((struct skip_counts){ 0 }, looks, COUNT_OF(looks));
}

static void test_an_event_that_one_copy_takes_is_no_loss(void **state)
{
	/* The first copy has run; then a spare is about to; then it has. */
	static const struct look looks[] = { { 0, 4, 0 }, { 1, 4, 0 }, { 0, 5, 0 } };

	(void)state;
	check_looks((struct skip_counts){ 0 }, looks, COUNT_OF(looks));
}

static void test_a_false_alarm_hides_no_later_loss(void **state)
{
	static const struct look at_once[] = { { 1, 1, 1 }, { 1, 2, 1 } };
	static const struct look later[] = { { 1, 1, 1 }, { 0, 1, 0 }, { 1, 2, 1 } };

	(void)state;
	check_looks((struct skip_counts){ 0 }, at_once, COUNT_OF(at_once));
	check_looks((struct skip_counts){ 0 }, later, COUNT_OF(later));
}

static void test_skips_before_the_spares_were_attached_do_not_count(void **state)
{
	static const struct look looks[] = { { 2, 1, 0 }, { 3, 2, 1 } };

	(void)state;
	check_looks((struct skip_counts){ .untaken = 2 }, looks, COUNT_OF(looks));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_loss_counts_once),
		cmocka_unit_test(test_an_event_that_one_copy_takes_is_no_loss),
		cmocka_unit_test(test_a_false_alarm_hides_no_later_loss),
		cmocka_unit_test(test_skips_before_the_spares_were_attached_do_not_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
