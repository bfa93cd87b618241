#include "mem/learning.h"

#include "base/thread.h"
#include "base/wait.h"

/* The interval is odd so that, over time, every held-out part of the working set is learnt from. */
enum { FIRST_TEACHERS = 4, TEACHER_INTERVAL = 15 };
enum { FIRST_SAVE_SECONDS = 1, SAVE_SECONDS = 60 };

static atomic_bool unsaved, timer_is_set;

bool learning_take_turn(void)
{
    static atomic_ulong offered;
    unsigned long number = offered++;

    return number < FIRST_TEACHERS || number % TEACHER_INTERVAL == 0;
}

bool learning_take_look(void)
{
    static atomic_ulong offered;

    return offered++ < FIRST_TEACHERS;
}

void learning_save(struct memory_state *state)
{
    static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&saving);
    if (atomic_exchange(&unsaved, false) && memory_state_save(state) < 0)
        unsaved = true;
    pthread_mutex_unlock(&saving);
}

static void *save_later(void *state)
{
    static atomic_bool is_first = true;

    wait_any(NULL, 0,
             deadline_in(atomic_exchange(&is_first, false) ? FIRST_SAVE_SECONDS : SAVE_SECONDS));
    timer_is_set = false;
    learning_save(state);
    return NULL;
}

void learning_note(struct memory_state *state)
{
    unsaved = true;
    if (!atomic_exchange(&timer_is_set, true) && thread_detach(save_later, state) < 0)
        timer_is_set = false;
}
