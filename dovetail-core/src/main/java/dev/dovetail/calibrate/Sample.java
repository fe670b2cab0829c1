package dev.dovetail.calibrate;

import dev.dovetail.model.kernel.Product;
import dev.dovetail.model.network.Route;

/** One measurement. */
sealed interface Sample {
  double micros();

  record OfExchange(Route route, double bytes, double micros) implements Sample {}

  record OfProduct(Product product, double micros) implements Sample {}
}
