"""The paper, as the code that runs it. This page is a guide to reading it.

Corona Pampín, Jerbi and O'Mahony (2015) ask how recommenders differ in more than accuracy. Part
of what each user likes is hidden, as the *test set*. An algorithm learns from the rest, the
*training set*, and gives each user a list of N items. Eight equations then measure the lists.

    data → filters → split → algorithm → lists → equations → results → significance

For the formulas alone, read the four files that are marked with a star, in this order.

    The data (Sections 5.1, 5.2 and 6.1 of the paper)
      interactions     Who has which item, as a sparse matrix with a row for each user.
      filters          Keeping the likes, and the users and items that have enough of them.
      splits           Hiding a test set.
      lists            What an algorithm makes: the top N items for each user.
    * example          Four users and six items, on which the formulas are worked.

    The algorithms (Section 4, and the baseline of Section 5)
      algorithm        What they share: from scores to a list.
      popular          Most Popular.
    * knn              UKNN and IKNN, the user-based and item-based nearest neighbours.
    * wmf              WMF, weighted matrix factorisation.

    The measurements (Sections 3, 5.3 and 6.3)
    * equations        Equations 1 to 8, in order.
      metric           From each user's value to the one number in a table.
      significance     The paper's test of whether two algorithms differ.
      experiment       The loop: split, fit, recommend, measure.
      results          The tables that the loop returns.

Lines that start with ``>>>`` are worked examples, and run as tests: ``pytest lib/recfolio/core``.

You need not open what is imported from outside this folder. ``engine`` does the arithmetic
quickly and keeps the cache, and wherever a formula calls it, a comment says what it computes.
``hyperparameters`` checks a setting, and describes the values that tuning may try for it.
"""
