package cotrace.prom;

/** Hears of a request's progress. */
public interface Monitor {
    /** Takes the stage and the share done, from 0 to 1, and says whether to go on. */
    boolean report(String stage, double share);
}
