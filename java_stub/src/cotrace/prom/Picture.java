package cotrace.prom;

import java.awt.Color;
import java.awt.Graphics;
import java.awt.Graphics2D;
import java.awt.Image;
import java.awt.Point;
import java.awt.RenderingHints;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.awt.event.MouseWheelEvent;
import java.awt.geom.AffineTransform;
import java.util.HashMap;
import java.util.Map;
import javax.swing.ImageIcon;
import javax.swing.JPanel;

/** A picture that Python drew. It fits its place until the wheel zooms it or the mouse drags it. */
final class Picture extends JPanel {
    private static final long serialVersionUID = 1L;
    private static final double ZOOM_A_NOTCH = 1.2;

    private final ImageIcon full;
    /** Smaller copies, by how often they are halved: Java draws smoothly only down to half a size. */
    private final transient Map<Integer, Image> halved = new HashMap<>();
    /** What the user did to the fitted picture. */
    private final AffineTransform moved = new AffineTransform();

    Picture(byte[] png) {
        full = new ImageIcon(png);
        setBackground(Color.WHITE);
        setToolTipText("The wheel zooms, dragging moves, and a double click fits it again.");
        Mouse mouse = new Mouse();
        addMouseListener(mouse);
        addMouseMotionListener(mouse);
        addMouseWheelListener(mouse);
    }

    @Override
    protected void paintComponent(Graphics graphics) {
        super.paintComponent(graphics);
        double fit = fit(getWidth(), getHeight());
        Graphics2D canvas = (Graphics2D) graphics.create();
        canvas.setRenderingHint(RenderingHints.KEY_INTERPOLATION, RenderingHints.VALUE_INTERPOLATION_BILINEAR);
        canvas.transform(moved);
        int halvings = Math.getExponent(1 / (fit * canvas.getTransform().getScaleX()));
        Image image = halvings > 0 ? halved.computeIfAbsent(halvings, this::shrunk) : full.getImage();
        int width = (int) (full.getIconWidth() * fit);
        canvas.drawImage(image, (getWidth() - width) / 2, 0, width, (int) (full.getIconHeight() * fit), null);
        canvas.dispose();
    }

    /** The scale at which it fits such a place. It is not enlarged. */
    double fit(double width, double height) {
        return Math.min(1, Math.min(width / full.getIconWidth(), height / full.getIconHeight()));
    }

    private Image shrunk(int halvings) {
        int width = 1 + (full.getIconWidth() >> halvings);
        int height = 1 + (full.getIconHeight() >> halvings);
        return new ImageIcon(full.getImage().getScaledInstance(width, height, Image.SCALE_SMOOTH)).getImage();
    }

    private final class Mouse extends MouseAdapter {
        private Point last;

        @Override
        public void mousePressed(MouseEvent event) {
            last = event.getPoint();
            if (event.getClickCount() == 2) {
                moved.setToIdentity();
                repaint();
            }
        }

        @Override
        public void mouseDragged(MouseEvent event) {
            moved.preConcatenate(AffineTransform.getTranslateInstance(event.getX() - last.x, event.getY() - last.y));
            last = event.getPoint();
            repaint();
        }

        @Override
        public void mouseWheelMoved(MouseWheelEvent event) {
            double factor = Math.max(Math.pow(ZOOM_A_NOTCH, -event.getPreciseWheelRotation()), 1 / moved.getScaleX());
            moved.preConcatenate(
                    new AffineTransform(factor, 0, 0, factor, event.getX() * (1 - factor), event.getY() * (1 - factor)));
            repaint();
        }
    }
}
