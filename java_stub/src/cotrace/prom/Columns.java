package cotrace.prom;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.deckfour.xes.model.XAttributable;
import org.deckfour.xes.model.XAttribute;
import org.deckfour.xes.model.XAttributeCollection;
import org.deckfour.xes.model.XAttributeContinuous;
import org.deckfour.xes.model.XAttributeDiscrete;
import org.deckfour.xes.model.XAttributeMap;
import org.deckfour.xes.model.XAttributeTimestamp;
import org.deckfour.xes.model.impl.XAttributeMapImpl;
import org.deckfour.xes.model.impl.XAttributeTimestampImpl;

/**
 * A copy of the attributes of successive events or traces, in arrays by key. Equal attributes are
 * kept once. cotrace_prom/logs.py reads the arrays.
 */
final class Columns {
    private final Map<String, Cells> byKey = new LinkedHashMap<>();
    private int rows;

    void add(XAttributable element) {
        for (XAttribute attribute : element.getAttributes().values()) {
            byKey.computeIfAbsent(attribute.getKey(), key -> new Cells()).add(rows, attribute);
        }
        rows++;
    }

    int size() {
        return rows;
    }

    /** New copies of one row's attributes. */
    XAttributeMap row(int row) {
        XAttributeMap attributes = new XAttributeMapImpl(8);
        byKey.forEach((key, cells) -> {
            XAttribute attribute = cells.get(row);
            if (attribute != null) {
                attributes.put(key, attribute);
            }
        });
        return attributes;
    }

    Message message() {
        Message message = new Message();
        byKey.forEach((key, cells) -> message.with(key, cells.message()));
        return message;
    }

    /** Whether both surely hold the same. Nested attributes are not compared, and count as different. */
    boolean isSameAs(Columns other) {
        return rows == other.rows
                && byKey.keySet().equals(other.byKey.keySet())
                && byKey.keySet().stream().allMatch(key -> byKey.get(key).isSameAs(other.byKey.get(key)));
    }

    private static boolean isNested(XAttribute attribute) {
        return attribute.hasAttributes() || attribute instanceof XAttributeCollection;
    }

    /** One key's values: dates as milliseconds, all others as codes into a list of attributes. */
    private static final class Cells {
        private final Map<Object, Integer> known = new HashMap<>();
        private final List<XAttribute> distinct = new ArrayList<>();
        private final Sparse codes = new Sparse();
        private final Sparse dates = new Sparse();
        private XAttribute firstDate;

        void add(int row, XAttribute attribute) {
            boolean isDate = attribute instanceof XAttributeTimestamp;
            if (isDate) {
                firstDate = firstDate == null ? attribute : firstDate;
                dates.add(row, ((XAttributeTimestamp) attribute).getValueMillis());
            }
            if (isNested(attribute)) {
                codes.add(row, keep(attribute));
            } else if (!isDate) {
                codes.add(row, code(attribute));
            }
        }

        private int code(XAttribute attribute) {
            Object value = value(attribute);
            Integer code = known.get(value);
            if (code == null || distinct.get(code).getClass() != attribute.getClass()) {
                code = keep(attribute);
                known.put(value, code);
            }
            return code;
        }

        /** Numbers are compared as they are, since turning one into text is slow. */
        private static Object value(XAttribute attribute) {
            if (attribute instanceof XAttributeContinuous) {
                return ((XAttributeContinuous) attribute).getValue();
            }
            if (attribute instanceof XAttributeDiscrete) {
                return ((XAttributeDiscrete) attribute).getValue();
            }
            return attribute.toString();
        }

        private int keep(XAttribute attribute) {
            distinct.add((XAttribute) attribute.clone());
            return distinct.size() - 1;
        }

        XAttribute get(int row) {
            int place = codes.placeOf(row);
            if (place >= 0) {
                return (XAttribute) distinct.get((int) codes.values[place]).clone();
            }
            place = dates.placeOf(row);
            return place < 0
                    ? null
                    : new XAttributeTimestampImpl(firstDate.getKey(), new Date(dates.values[place]), firstDate.getExtension());
        }

        /** The texts are joined by the character 0. A list or a container has none, and is marked by a 1. */
        Message message() {
            String names = distinct.stream().map(Cells::text).collect(Collectors.joining("\0"));
            return new Message().with("names", names).with("codes", codes.message()).with("dates", dates.message());
        }

        private static String text(XAttribute attribute) {
            boolean hasText = !(attribute instanceof XAttributeCollection || attribute instanceof XAttributeTimestamp);
            return hasText ? attribute.toString().replace('\0', '\uFFFD') : "\1";
        }

        boolean isSameAs(Cells other) {
            return codes.isSameAs(other.codes)
                    && dates.isSameAs(other.dates)
                    && IntStream.range(0, distinct.size()).allMatch(i -> isSame(distinct.get(i), other.distinct.get(i)));
        }

        private static boolean isSame(XAttribute one, XAttribute other) {
            return !isNested(one) && !isNested(other) && one.getClass() == other.getClass() && value(one).equals(value(other));
        }
    }

    /** Numbers for some of the rows. While no row was left out, the rows are not listed. */
    private static final class Sparse {
        private int[] rows;
        private long[] values = new long[16];
        private int size;

        void add(int row, long value) {
            if (size == values.length) {
                values = Arrays.copyOf(values, 2 * size);
                rows = rows == null ? null : Arrays.copyOf(rows, 2 * size);
            }
            if (rows == null && row != size) {
                rows = IntStream.range(0, values.length).toArray();
            }
            if (rows != null) {
                rows[size] = row;
            }
            values[size++] = value;
        }

        /** Where a row's number stands in `values`; negative if it has none. */
        int placeOf(int row) {
            if (rows == null) {
                return row < size ? row : -1;
            }
            return Arrays.binarySearch(rows, 0, size, row);
        }

        Message message() {
            return new Message()
                    .with("rows", rows == null ? null : Arrays.copyOf(rows, size))
                    .with("values", Arrays.copyOf(values, size));
        }

        boolean isSameAs(Sparse other) {
            return size == other.size && Arrays.equals(rows, other.rows) && Arrays.equals(values, other.values);
        }
    }
}
