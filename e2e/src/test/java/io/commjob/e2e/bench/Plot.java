package io.commjob.e2e.bench;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Draws each peer's allreduce time over ours as SVG: a panel for each shape, and a logarithmic scale. */
final class Plot {
    private static final int PANEL_WIDTH = 300;
    private static final int LEFT = 52;
    private static final int GAP = 24;
    private static final int TOP = 64;
    private static final int HEIGHT = 220;
    private static final Map<Implementation, String> COLOURS = Map.of(
            Implementation.COMMJOB,
            "#24292f",
            Implementation.ORDINARY,
            "#8c959f",
            Implementation.UCX,
            "#0072b2",
            Implementation.OB1,
            "#009e73",
            Implementation.UCC,
            "#d55e00",
            Implementation.GLOO,
            "#cc79a7");

    private final List<Timings> panels;
    private final StringBuilder svg = new StringBuilder();

    /** The scale's ends, as powers of two. */
    private int lowest = -1;

    private int highest = 1;

    private Plot(List<Timings> panels) {
        this.panels = panels;
        for (Timings panel : panels) {
            for (Implementation implementation : drawn(panel)) {
                for (Cell cell : panel.work().cells()) {
                    lowest = Math.min(lowest, (int) Math.floor(doublings(panel, implementation, cell)));
                    highest = Math.max(highest, (int) Math.ceil(doublings(panel, implementation, cell)));
                }
            }
        }
    }

    static String of(List<Timings> panels) {
        return new Plot(panels).draw();
    }

    private String draw() {
        int width = LEFT + panels.size() * (PANEL_WIDTH + GAP);
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='12'>",
                width, TOP + HEIGHT + 64);
        add("<rect width='100%%' height='100%%' fill='white'/>");
        add(
                "<text x='%d' y='24' font-size='15'>Float32 allreduce: time relative to CommJob on arena buffers (lower is faster)</text>",
                LEFT);
        for (int power = lowest; power <= highest; power++) {
            String label = power < 0 ? "1/" + (1L << -power) : (1L << power) + "×";
            add("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 8, y(power) + 4, label);
        }
        for (int i = 0; i < panels.size(); i++) {
            add("<g transform='translate(%d)'>", LEFT + i * (PANEL_WIDTH + GAP));
            drawPanel(panels.get(i));
            add("</g>");
        }
        int x = LEFT;
        for (Implementation implementation : drawn(panels.getFirst())) {
            add("<path d='M%d %dh20' stroke='%s' stroke-width='3'/>", x, TOP + HEIGHT + 44, colour(implementation));
            add("<text x='%d' y='%d'>%s</text>", x + 26, TOP + HEIGHT + 48, implementation.title());
            x += 140;
        }
        add("</svg>");
        return svg.toString();
    }

    private void drawPanel(Timings panel) {
        List<Cell> cells = panel.work().cells();
        add("<text y='%d' font-weight='bold'>%s</text>", TOP - 12, panel.work().shape());
        for (int power = lowest; power <= highest; power++) {
            add("<path d='M0 %.1fh%d' stroke='#e4e7eb'/>", y(power), PANEL_WIDTH);
        }
        double step = (double) PANEL_WIDTH / cells.size();
        for (int i = 0; i < cells.size(); i++) {
            add(
                    "<text x='%.1f' y='%d' text-anchor='middle' font-size='11'>%s</text>",
                    (i + 0.5) * step, TOP + HEIGHT + 18, cells.get(i).size());
        }
        for (Implementation implementation : drawn(panel).reversed()) {
            StringBuilder points = new StringBuilder();
            for (int i = 0; i < cells.size(); i++) {
                double x = (i + 0.5) * step;
                double y = y(doublings(panel, implementation, cells.get(i)));
                add("<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>", x, y, colour(implementation));
                points.append(String.format(Locale.ROOT, "%.1f,%.1f ", x, y));
            }
            add("<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>", points, colour(implementation));
        }
    }

    private double y(double doublings) {
        return TOP + HEIGHT * (highest - doublings) / (highest - lowest);
    }

    private static double doublings(Timings panel, Implementation implementation, Cell cell) {
        return Math.log(panel.ratio(implementation, panel.subject(), cell).typical()) / Math.log(2);
    }

    private static List<Implementation> drawn(Timings panel) {
        return panel.implementations().stream().filter(COLOURS::containsKey).toList();
    }

    private static String colour(Implementation implementation) {
        return Objects.requireNonNull(COLOURS.get(implementation));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String pattern, Object... values) {
        svg.append(String.format(Locale.ROOT, pattern, values)).append('\n');
    }
}
